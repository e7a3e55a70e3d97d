"""Results for people and for spreadsheets. Reports are made from a result's JSON alone."""
