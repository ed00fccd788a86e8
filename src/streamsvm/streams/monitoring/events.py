from streamsvm.monitor.events import Event as Event
