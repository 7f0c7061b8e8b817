variable "cluster" {}

variable "most" {
  default = 4
}
