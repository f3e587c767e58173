"""Doing the runs: the record of one, the pools of workers, and the journal that stores what is finished."""
