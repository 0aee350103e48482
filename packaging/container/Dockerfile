# The image installs the deb in dist/. Build both from the root of a checkout:
#   make dist
#   docker build --file packaging/container/Dockerfile --tag covey .

ARG BASE=docker.io/library/debian:trixie-slim
FROM $BASE

# The slim base drops documents, but the libraries' licences must stay.
# The group 0 may use the volumes too, because a container under any other user id runs in it.
RUN --mount=type=bind,source=dist,target=/dist \
    groupadd --gid 2181 covey && useradd --uid 2181 --gid covey --no-create-home covey \
    && dpkg --install --path-include='/usr/share/doc/covey/THIRD_PARTY_NOTICES*' \
        /dist/covey_*_"$(dpkg --print-architecture)".deb \
    && install -d -o covey -g root -m 2770 /var/lib/covey /data /datalog \
    && chmod 755 /etc/covey
COPY packaging/container/covey-entry /usr/local/bin/
COPY packaging/container/zoo.cfg /etc/covey/
USER 2181:2181
VOLUME /var/lib/covey
EXPOSE 2181 2888 7000
HEALTHCHECK CMD ["covey", "stat", "/"]
ENTRYPOINT ["covey-entry"]
CMD ["server", "/etc/covey/zoo.cfg"]
