from streamsvm.forecast.forecaster import Prediction as Prediction
