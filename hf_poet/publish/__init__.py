"""What a poet shows to the world: its page, its model card, its Hub repository."""
