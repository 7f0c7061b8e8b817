resource "google_compute_region_autoscaler" "shop" {
  target = google_compute_region_instance_group_manager.shop.id

  autoscaling_policy {
    min_replicas = 1
    max_replicas = 10

    cpu_utilization {
      target = 0.65
    }
  }
}
