"""The one way in which games are played: tables, cut into chunks, refereed and written down."""
