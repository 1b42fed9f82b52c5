"""What keeps a site running: its systemd unit, and backup and restore."""
