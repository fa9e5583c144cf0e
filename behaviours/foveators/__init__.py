"""The ways in which heads take a close look: by zooming, or with a narrow verging pair."""
