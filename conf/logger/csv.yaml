# Only the run folder: nothing leaves the machine.
name: csv
