"""Costs, models, optimizers, schedules and the one descent loop: arrays in, arrays out."""
