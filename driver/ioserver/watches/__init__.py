"""Runs a task on a datapoint's change or a schedule, and spares the model a scene that has not changed."""
