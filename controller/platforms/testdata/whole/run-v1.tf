resource "google_cloud_run_service" "shop" {
  name     = "shop"
  location = "europe-north1"

  template {
    spec {
      containers {
        image = "shop:1.4"
      }
    }
  }
}
