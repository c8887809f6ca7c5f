# The runtime image of any function in this workspace:
#   docker build --build-arg FUNCTION=function-auto-ready -t runtime .
# docs/packaging.md shows how to make a package of it.
ARG BUILDER=docker.io/library/rust:1.95-bookworm

FROM ${BUILDER} AS build
ARG FUNCTION=function-auto-ready
WORKDIR /src
COPY . .
# Naming the target keeps the static linking away from build scripts and macros.
RUN target="$(rustc --print host-tuple)" \
 && RUSTFLAGS='-C target-feature=+crt-static' \
    cargo build --locked --release --target "$target" --package "$FUNCTION" \
 && install -D -m 755 "target/$target/release/$FUNCTION" /image/function

FROM scratch
COPY --from=build /image/ /
USER 65532:65532
EXPOSE 9443
ENTRYPOINT ["/function"]
