# Alert rules for `ibtool exporter`. List this file under rule_files in prometheus.yml.
# The exporter runs the checks, so that one cause is one finding. Each finding raises one alert, until it is mended.
groups:
  - name: infiniband
    rules:
      # Both ends of every cable, by name. After a restart of Prometheus a port can have two for some minutes,
      # so a join takes one of them with topk. `exporter --local` knows only its own end.
      - record: infiniband:link:info
        expr: |
          label_replace(infiniband_switch_uplink_info, "name", "$1", "switch", "(.*)")
          or label_replace(infiniband_hca_uplink_info, "name", "$1", "hca", "(.*)")
          or label_replace(infiniband_hca_info{device!=""}, "name", "$1", "hca", "(.*)")

      # The faults, each with its subject. One is held while its exporter is down, or has yet to run its check.
      # This rule has no join, which one series too many from any exporter would fail for all of them.
      - record: infiniband:fault
        expr: |
          max without (title, action) (infiniband_finding_info{severity!="advice"})
          or ignoring (subject) infiniband_finding{severity!="advice"}
          or ignoring (subject) (infiniband:fault and on (job, instance) up == 0)
          or ignoring (subject) (infiniband:fault and ignoring (kind, severity, where, subject) infiniband_check_pending)

      - alert: InfinibandExporterDown
        expr: |
          up{job="infiniband"} == 0
          or time() - infiniband_exporter_last_execution{collector=~"switch|local"} > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has stopped reporting on the fabric"
          description: "Read the log of ibtool exporter."

      - alert: InfinibandScanIncomplete
        expr: |
          infiniband_exporter_collect_errors{collector="ibnetdiscover"}
          + infiniband_exporter_collect_timeouts{collector="ibnetdiscover"} > 0
          unless on (job, instance) infiniband:fault{check="silent"}
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Part of the fabric does not answer {{ $labels.instance }}"
          description: "Read the log of ibtool exporter, and run ibtool check."

      - alert: InfinibandSubnetManager
        expr: max without (check, kind, severity, subject) (infiniband:fault{kind=~"no-master|many-masters"})
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The subnet of {{ $labels.instance }} does not have exactly one master subnet manager"
          description: &finding >-
            {{ range printf "infiniband_finding_info{instance=%q,where=%q}" $labels.instance $labels.where | query -}}
            {{ .Labels.title }}. {{ .Labels.action }} {{ end }}

      # The exporter remembers a manager for a day, or as long as --forget says.
      - alert: InfinibandStandbyLost
        expr: infiniband_sm_state == 0 and on (job, instance) infiniband_sm_state == 3
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The subnet manager on {{ $labels.name }} is gone, and will not take over"
          description: "Start it again, and look in its log for why it ended."

      - alert: InfinibandRerouted
        expr: increase(infiniband_reroutes_total[15m]) > 0 unless on (job, instance) max_over_time(infiniband:fault[20m])
        for: 1m
        labels: { severity: info }
        annotations:
          summary: "Many routes have changed in the subnet of {{ $labels.instance }}"
          description: "No fault explains it. Look in the SM's log for another master or routing engine."

      - alert: InfinibandSwitchUnreachable
        expr: |
          max without (check, kind, severity, subject) (
            infiniband:fault{kind=~"lost-node|silent-node", subject!="host"} or infiniband:fault{kind="missing-switch"}
          )
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "A switch is lost or does not answer: {{ $labels.where }}"
          description: *finding

      - alert: InfinibandSwitchLinkDown
        expr: |
          max without (check, kind, severity, subject) (
            infiniband:fault{kind=~"lost-link|missing-cable|link-not-training", subject!="host"}
          )
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "The link {{ $labels.where }} is down"
          description: *finding

      - alert: InfinibandHostLinkDown
        expr: |
          max without (check, kind, severity, subject) (
            infiniband:fault{kind=~"lost-node|silent-node|lost-link|missing-cable|link-not-training", subject="host"}
            or infiniband:fault{kind=~"missing-adapter|port-down|missing-ports"}
          )
        for: 15m
        labels: { severity: info }
        annotations:
          summary: "A host's link is down or does not answer: {{ $labels.where }}"
          description: *finding

      - alert: InfinibandLinkNotActive
        expr: max without (check, kind, severity, subject) (infiniband:fault{kind=~"link-not-active|port-not-active"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The link {{ $labels.where }} is up, but carries no traffic"
          description: *finding

      - alert: InfinibandLinkSlowed
        expr: max without (check, kind, severity, subject) (infiniband:fault{kind=~"slow-link|slowed-link|slow-port|lost-plane"})
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The link {{ $labels.where }} is slower than it should be"
          description: *finding

      - alert: InfinibandLinkFlapping
        expr: max without (check, kind, severity, subject) (infiniband:fault{kind="flapping-link"})
        labels: { severity: warning }
        annotations:
          summary: "The link {{ $labels.where }} keeps going down"
          description: *finding

      # Symbol errors, receive errors, link error recoveries, link integrity errors and buffer overruns.
      - alert: InfinibandLinkErrors
        expr: |
          max without (check, kind, severity, subject) (
            infiniband:fault{kind=~"link-errors|errors-rising"} or infiniband:fault{check="ber"}
          )
        labels: { severity: warning }
        annotations:
          summary: "The link {{ $labels.where }} is damaging data"
          description: *finding

      - alert: InfinibandPacketsDiscarded
        expr: max without (check, kind, severity, subject) (infiniband:fault{kind="dropped-packets"})
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Packets are being discarded at {{ $labels.where }}"
          description: *finding

      - alert: InfinibandCongestion
        expr: max without (check, kind, severity, subject) (infiniband:fault{kind="congestion"})
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "There is congestion at {{ $labels.where }}"
          description: *finding

      # Every other fault, with its own kind and severity: routes, miscabling, partitions, optics, fans and so on.
      - alert: InfinibandFault
        expr: |
          infiniband:fault{
            check!="ber",
            kind!~"no-master|many-masters|lost-node|silent-node|missing-switch|lost-link|missing-cable|link-not-training",
            kind!~"missing-adapter|port-down|missing-ports|link-not-active|port-not-active",
            kind!~"slow-link|slowed-link|slow-port|lost-plane|flapping-link|link-errors|errors-rising|dropped-packets|congestion"
          }
        for: 5m
        annotations:
          summary: "{{ $labels.kind }} at {{ $labels.where }}"
          description: *finding

      # An error counter that is saturated is a finding already.
      - alert: InfinibandCounterSaturated
        expr: |
          max without () ({__name__=~"infiniband_(switch|hca)_port_saturated", counter=~".*(Data|Pkts)"})
          * on (job, instance, guid, port) group_left (name, uplink, uplink_port)
          topk by (job, instance, guid, port) (1, infiniband:link:info)
        for: 1h
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.counter }} of {{ $labels.name }} port {{ $labels.port }} has stopped at its highest value"
          description: "It shows nothing new until it is reset, with ibtool perfquery -R."
