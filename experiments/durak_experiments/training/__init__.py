"""Training players. Everything here but the settings needs the [train] extra."""

import durak_env  # noqa: F401 - It finds the modules that old pickles name.
