"""The guard that a configuration asks for."""

from driver.config.load import Config
from resolvers.guard import FileGuard


def guard_of(config: Config) -> FileGuard:
    # A file that two cameras could claim goes to the local-only one.
    cameras = sorted(config.cameras, key=lambda camera: not camera.local_only)
    archives = [(camera, pattern) for camera in cameras if (pattern := camera.archive(config.home, config.zone))]
    masked = [pattern for camera, pattern in archives if camera.masks]
    recordings = [(camera.name.lower(), pattern) for camera, pattern in archives]
    # Without a file of its own, the key is in the certificate's.
    keys = config.http.key or config.http.certificate, config.mqtt.client_key or config.mqtt.client_certificate
    key_files = [config.home / key for key in keys if key]
    return FileGuard(config.home, config.root, masked, config.site.attach_roots, recordings, key_files)
