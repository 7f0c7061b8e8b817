variable "busiest" {
  default = 5
}

locals {
  per_minute = 20 * 60
}

resource "aws_autoscaling_group" "shop" {
  min_size = 1 # to save money
  max_size = max(var.busiest, 10)
}

resource "aws_autoscaling_policy" "requests" {
  autoscaling_group_name = aws_autoscaling_group.shop.name
  policy_type            = "TargetTrackingScaling"

  target_tracking_configuration {
    target_value = local.per_minute
    predefined_metric_specification {
      predefined_metric_type = "ALBRequestCountPerTarget"
      resource_label         = "${aws_lb.shop.arn_suffix}/${aws_lb_target_group.shop.arn_suffix}"
    }
  }
}
