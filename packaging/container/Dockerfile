# Build the image from the root of a checkout:
#   docker build --file packaging/container/Dockerfile --tag covey .

FROM debian:trixie-slim AS build
WORKDIR /source
COPY packaging/install-deps packaging/
RUN packaging/install-deps
COPY . .
RUN cmake -G Ninja -B build && cmake --build build --target covey_cli && strip build/bin/covey

FROM debian:trixie-slim
RUN groupadd --gid 2181 covey && useradd --uid 2181 --gid covey --no-create-home covey \
    && install -d -o covey -g covey -m 700 /var/lib/covey
COPY --from=build /source/build/bin/covey /usr/local/bin/
COPY --from=build /source/build/THIRD_PARTY_NOTICES /usr/share/doc/covey/
COPY packaging/container/covey-entry /usr/local/bin/
COPY packaging/container/zoo.cfg /etc/covey/
USER 2181:2181
VOLUME /var/lib/covey
EXPOSE 2181 2888 7000
HEALTHCHECK CMD ["covey", "stat", "/"]
ENTRYPOINT ["covey-entry"]
CMD ["server", "/etc/covey/zoo.cfg"]
