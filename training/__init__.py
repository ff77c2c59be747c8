"""The scripts that fit the weights which ship with Moorline."""
