"""`Monitor`, and the parts of it that run now and then; `core.monitor` has those for each row.

defaults         those of the public class
constants        every number that shapes its behaviour
roles            which columns are context, and which are parts of an angle
gaps             values for the gaps in rows that are learned all at once
normal           what is normal in one operating state: regressions and limits
operating_state  that, with its detector, learned from some rows
habits           which spikes are normal, and when they no longer are
watcher          which state is the present one, and what becomes of a run of alarms
events           alarmed rows, missing sensors and outages, as events
sentences        an event in words
monitor          the public class
job              a monitor in a run, with `highlights` and `truth` for its summary
"""
