"""Two web servers register themselves and follow a setting. A caller finds them and takes turns."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import covey
import covey.aio


@dataclass(frozen=True)
class Settings:
    greeting: str = "Hello"


@asynccontextmanager
async def web_server(
    address: str, name: str
) -> AsyncIterator[tuple[covey.aio.Registration, covey.aio.Config[Settings]]]:
    """With a web framework, this is the application's lifespan."""

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await reader.readuntil(b"\r\n\r\n")
        writer.write(f"HTTP/1.0 200 OK\r\n\r\n{settings.value.greeting} from {name}".encode())
        writer.close()

    async with (
        covey.aio.connect(address) as client,
        client.config("/config/greeter", default=Settings()) as settings,
        await asyncio.start_server(answer, "127.0.0.1", 0) as server,
        client.registry.register(
            "greeter",
            address="127.0.0.1",
            port=server.sockets[0].getsockname()[1],
            instance_id=name,
            check=server.is_serving,
        ) as registration,
    ):
        yield registration, settings


async def call(service: covey.aio.Service) -> str:
    """Ask the next instance. If it cannot be reached, skip it for a while and ask another."""
    while True:
        instance = service.pick()  # This raises NoNode once no instance is left.
        try:
            reader, writer = await asyncio.open_connection(instance.address, instance.port)
        except OSError:
            service.mark_down(instance)
            continue
        writer.write(b"GET / HTTP/1.0\r\n\r\n")
        response = await reader.read()
        writer.close()
        return response.partition(b"\r\n\r\n")[2].decode()


async def main(address: str) -> None:
    async def show(title: str) -> None:
        print(f"{title}:", ", ".join(sorted([await call(greeter), await call(greeter)])))

    async with (
        web_server(address, "ann") as (ann, anns_settings),
        web_server(address, "bob") as (_, bobs_settings),
        covey.aio.connect(address) as client,
        client.registry.watch("greeter") as greeter,
    ):
        await anext(each async for each in greeter.changes() if len(each) == 2)
        await show("Both servers take turns")

        await client.set_config("/config/greeter", Settings("Hi"))
        for settings in (anns_settings, bobs_settings):
            await anext(each async for each in settings.changes() if each.greeting == "Hi")
        await show("The greeting has changed")

        await ann.update(enabled=False)
        await anext(each async for each in greeter.changes() if len(each) == 1)
        await show("Ann is draining")


if __name__ == "__main__":
    with covey.LocalCluster() as cluster:
        asyncio.run(main(cluster.address))
