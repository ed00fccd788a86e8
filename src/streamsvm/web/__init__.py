"""Page rendering, and the assets that the Lab and the reports share."""
