require_relative "app"

keep_sweeping unless FLAW == "no-sweep"
run Rails.application
