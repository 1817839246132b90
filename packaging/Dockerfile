# gcmon-lua and nothing else. From the project's root:
#   ./bootstrap package && docker build -f packaging/Dockerfile -t gcmon-lua dist
FROM scratch
COPY gcmon-lua-static /gcmon-lua
ENTRYPOINT ["/gcmon-lua"]
CMD ["--all", "--follow"]
