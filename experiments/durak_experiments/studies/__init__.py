"""Studies: methods by tasks by seeds, trained side by side and summed up."""
