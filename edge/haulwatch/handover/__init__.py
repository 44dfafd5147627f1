"""What goes to an agency, a skipper or a manager: NOAA's file, the logbook check, and a season."""
