"""Print the disk size of an installation, from the installed distributions' metadata.

python benchmarks/install_size.py [EXTRA ...]
"""

import sys
from importlib.metadata import distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

GPU_PREFIXES = ("nvidia-", "cuda-", "triton")


def resolve_requirements(root: Requirement) -> set[str]:
    """Return the names of `root` and of every distribution that it requires on this platform."""
    visited, pending = set(), [root]
    while pending:
        requirement = pending.pop()
        name = canonicalize_name(requirement.name)
        for extra in ("", *requirement.extras):
            if (name, extra) not in visited:
                visited.add((name, extra))
                dependencies = map(Requirement, distribution(name).requires or ())
                pending += [
                    dependency
                    for dependency in dependencies
                    if not dependency.marker or dependency.marker.evaluate({"extra": extra})
                ]
    return {name for name, _ in visited}


def main() -> None:
    """Print the sizes that the wheels' RECORD files list, which leave out compiled bytecode."""
    names = resolve_requirements(Requirement(f"spacy-cmrel[{','.join(sys.argv[1:])}]"))
    sizes = {name: sum(file.size or 0 for file in distribution(name).files or ()) for name in names}
    gpu_size = sum(size for name, size in sizes.items() if name.startswith(GPU_PREFIXES))
    print(f"{len(sizes)} distributions: {sum(sizes.values()) / 1e6:,.0f} MB")
    print(f"of which torch's CUDA libraries and Triton: {gpu_size / 1e6:,.0f} MB")
    for name in sorted(sizes, key=sizes.__getitem__, reverse=True)[:5]:
        print(f"  {name}: {sizes[name] / 1e6:,.0f} MB")


if __name__ == "__main__":
    main()
