from streamsvm.monitor.monitor import Verdict as Verdict
