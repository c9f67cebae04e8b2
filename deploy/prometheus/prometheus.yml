# Scrape each replica, not a load balancer: the counters are each replica's own.
rule_files: [rules.yml]
scrape_configs:
  - job_name: statvet
    scrape_interval: 1m
    authorization: {credentials_file: statvet-token}
    static_configs:
      - targets: ["127.0.0.1:8080"]
