"""What records the datapoints over time: the timeline and the dataloggers."""
