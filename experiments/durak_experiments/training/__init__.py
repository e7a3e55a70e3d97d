"""Training players. Everything here but the settings needs the [train] extra."""
