"""Built-in data: two real public-domain series and a simulated plant."""
