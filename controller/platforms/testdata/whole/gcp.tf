resource "google_compute_autoscaler" "shop" {
  name   = "shop"
  target = "shop"

  autoscaling_policy {
    min_replicas = 1
    max_replicas = 12

    cpu_utilization {
      target = 0.75
    }
  }
}
