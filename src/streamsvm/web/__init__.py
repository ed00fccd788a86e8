"""What the Lab and the console share: page rendering, a local server, and a few assets."""
