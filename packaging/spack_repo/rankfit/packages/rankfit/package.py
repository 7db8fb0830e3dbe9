"""The Spack recipe; docs/installing.md says how to use it."""

from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Rankfit(CMakePackage):  # type: ignore[misc]
    """Topology-aware rank mapping and profiling for MPI jobs."""

    has_code = False  # 'spack dev-build' takes it from a checkout

    license("BSD-3-Clause")
    version("0.2.0")

    variant("papi", default=False, description="Hardware counters")
    variant("otf2", default=True, description="Read and write OTF2 traces")
    variant("collectors", default=True, description="Call paths, hangs, locks and timelines")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.21:", type="build")
    depends_on("cli11@2.1:", type="build")
    depends_on("eigen@3.4:", type="build")
    depends_on("nlohmann-json@3.11:", type="build")
    depends_on("mpi")
    depends_on("hwloc@2.4:")
    depends_on("scotch@7: ~metis")
    depends_on("metis@5")
    depends_on("fmt@9:")
    depends_on("pugixml")
    depends_on("simdjson@3:")
    depends_on("yaml-cpp@0.7:")
    depends_on("zlib-api")
    depends_on("papi", when="+papi")
    depends_on("libpfm4", when="+papi")
    depends_on("otf2@3:", when="+otf2")
    depends_on("libunwind", when="+collectors")
    depends_on("elfutils", when="+collectors")

    conflicts("%gcc@:11", msg="rankfit needs C++20 as GCC 12 has it")

    def cmake_args(self) -> "list[str]":
        libraries = {"papi": ["papi"], "otf2": ["otf2"], "collectors": ["libunwind", "libdw"]}
        left_out = [name for key, names in libraries.items() if self.spec.satisfies(f"~{key}") for name in names]
        return [self.define("RANKFIT_MPICC", self.spec["mpi"].mpicc), self.define("RANKFIT_WITHOUT", left_out)]
