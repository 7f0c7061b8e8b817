FROM scratch
COPY setpoint /setpoint
WORKDIR /work
ENTRYPOINT ["/setpoint"]
