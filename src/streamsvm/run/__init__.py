"""One runner for files, pipes and frames.

request      the options of a run, and the guard that keeps outputs off inputs
table_run    opens what a request names: state folder, table, outputs and executors
frames       `run_by`: the same run on a data frame
runner       the loop: read, submit, hand over the results, save
fleet        one job for each key; an input without keys has one key
executors    where jobs run: here or in worker processes; `cluster` adds Dask
checkpoint   the state folder
outputs      results and events as CSV, through `result_file`
label_file   labels that come apart from the rows
trained      --save-model and --start-from
accepting    `streamsvm accept`, through the state folder
notify       --notify
tuning       the search of `streamsvm tune`
signals      stopping in good order
"""
