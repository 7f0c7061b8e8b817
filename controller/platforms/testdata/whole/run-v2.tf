resource "google_cloud_run_v2_service" "shop" {
  name     = "shop"
  location = "europe-north1"

  template {
    revision                         = "shop-blue"
    max_instance_request_concurrency = 40

    containers {
      image = "shop:1.4"
    }
  }

  traffic {
    type     = "TRAFFIC_TARGET_ALLOCATION_TYPE_REVISION"
    revision = "shop-blue"
    percent  = 100
  }
}
