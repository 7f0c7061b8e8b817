resource "aws_autoscaling_group" "shop" {
  min_size             = 1
  desired_capacity     = 1
  max_size             = 12
  launch_configuration = "shop"
  enabled_metrics      = ["GroupMaxSize"]
}

resource "aws_autoscaling_policy" "cpu" {
  name                   = "cpu"
  autoscaling_group_name = aws_autoscaling_group.shop.name
  policy_type            = "TargetTrackingScaling"

  target_tracking_configuration {
    target_value = 75
    predefined_metric_specification {
      predefined_metric_type = "ASGAverageCPUUtilization"
    }
  }
}
