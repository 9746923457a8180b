"""The only part of start-up that uses the network: `packages|model FOLDER NAME...`."""

import asyncio
import os
import sys
import tempfile
from pathlib import Path


async def install_packages(folder: Path, specs: list[str]) -> None:
    import rattler

    channel = os.environ.get("KOINON_CONDA_CHANNEL") or "conda-forge"
    client = rattler.Client([rattler.networking.RetryMiddleware()], timeout=600)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        records = await rattler.solve(
            [channel],
            specs,
            gateway=rattler.Gateway(Path(scratch), client=client),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, folder, cache_dir=Path(scratch), client=client)


def fetch_model(folder: Path, repository: str) -> None:
    from huggingface_hub import snapshot_download

    snapshot_download(
        repository,
        local_dir=folder,
        allow_patterns=["model.safetensors", "*config.json", "tokenizer.json", "special_tokens*"],
    )


def main(kind: str, folder: str, *names: str) -> int:
    try:
        if kind == "packages":
            asyncio.run(install_packages(Path(folder), list(names)))
        else:
            fetch_model(Path(folder), names[0])
    except KeyboardInterrupt:
        return 130
    except Exception as error:  # Each library has its own errors. The person needs only the text.
        print(f"  {str(error).strip()}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    # Rattler's threads can abort an interpreter that is shutting down.
    os._exit(main(*sys.argv[1:]))
