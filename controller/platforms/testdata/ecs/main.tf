resource "aws_appautoscaling_target" "shop" {
  resource_id  = "service/${var.cluster}/shop"
  min_capacity = 1
  max_capacity = var.most
}

resource "aws_appautoscaling_policy" "up" {
  resource_id = "service/${var.cluster}/shop"
  step_scaling_policy_configuration {
    adjustment_type = "PercentChangeInCapacity"
    cooldown        = 60
    step_adjustment {
      metric_interval_lower_bound = 0
      scaling_adjustment          = 50
    }
  }
}

resource "aws_cloudwatch_metric_alarm" "high" {
  namespace           = "AWS/ECS"
  metric_name         = "CPUUtilization"
  comparison_operator = "GreaterThanThreshold"
  threshold           = 85
  evaluation_periods  = 2
  period              = 60
  alarm_actions       = [aws_appautoscaling_policy.up.arn]
}

resource "aws_appautoscaling_scheduled_action" "weekdays" {
  resource_id = aws_appautoscaling_target.shop.resource_id
  schedule    = "cron(30 0 ? * 2-6 *)"
  scalable_target_action {
    min_capacity = 1
  }
}
