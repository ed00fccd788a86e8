from streamsvm.forecast.prediction import Prediction as Prediction
