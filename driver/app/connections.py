"""The connections that the driver makes itself. It starts without them, and goes on trying."""

from contextlib import AsyncExitStack

from datapoints.table import Table
from driver.config.load import Config
from driver.ioserver.server import IOServer
from driver.tasks import Tasks
from driver.transports.line import Pictures
from driver.transports.reconnecting import Connect, Status


def keep_connections(
    config: Config, table: Table, ioservers: list[IOServer], pictures: Pictures, stack: AsyncExitStack
) -> list[Status]:
    tasks, statuses = Tasks(), []
    stack.push_async_callback(tasks.cancel_all)

    def keep(name: str, subject: str, *connections: Connect) -> None:
        statuses.append(status := Status(name, subject, table, config.secrets))
        for connect in connections:
            tasks.start(status.keep(connect), subject)

    if config.mqtt.url:
        from driver.transports.mqtt.bridge import Bridge
        from driver.transports.mqtt.broker import Broker
        from driver.transports.mqtt.mirror import MqttMirror
        from driver.transports.mqtt.pool import PoolMember

        broker = Broker(config.mqtt, config.home, config.limits.line_bytes)
        bridges = [Bridge(ioserver, broker, table, config.limits.line_bytes).connect for ioserver in ioservers]
        mirrors = [MqttMirror(config, broker, table).connect] if config.mirrors else []
        if bridges or mirrors:
            keep("mqtt", "MQTT", *bridges, *mirrors)
        if pooling := [ioserver for ioserver in ioservers if ioserver.board.pooled]:
            members = [PoolMember(ioserver, broker, table, config.limits.line_bytes) for ioserver in pooling]
            keep("pool", "the MQTT pool", *(member.connect for member in members))
    if config.hsyco.url:
        from driver.transports.hsyco.mirror import HsycoMirror

        keep("hsyco", "HSYCO's Remote API", HsycoMirror(config.hsyco, table).connect)
    if config.line.serial:
        from driver.transports.serial import SerialLine

        keep("serial", "the serial port", SerialLine(config, table, pictures).connect)
    return statuses
