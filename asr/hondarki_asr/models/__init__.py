"""The acoustic model protocol and the model directory format."""
