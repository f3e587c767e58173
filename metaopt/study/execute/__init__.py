"""Doing the runs: one trial, the pools of workers, and the journal that stores what is finished."""
