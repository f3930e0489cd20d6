# A receiver on Rails and Sidekiq, whose jobs carry only a row's key. It is correct unless FLAW names a mistake.
require "action_controller/railtie"
require "active_record/railtie"
require "net/http"
require "sidekiq"
require "sidekiq/rails"

FLAW = ENV["FLAW"]

class App < Rails::Application
  config.load_defaults 6.1
  config.root = __dir__
  config.api_only = true
  config.eager_load = false
  config.cache_classes = true
  config.secret_key_base = "unused"
  config.logger = Logger.new($stderr, level: :warn)
  config.log_level = :warn
  config.hosts.clear
  routes.append { post "/sursa" => "webhooks#create" }
end

App.initialize!

class Delivery < ActiveRecord::Base
  self.table_name = "inbox"
end

class Card < ActiveRecord::Base
end

class WebhooksController < ActionController::API
  def create
    body = request.raw_post
    return head :bad_request unless signed?(body)

    id = JSON.parse(body)["id"]
    Delivery.insert({ id: id, body: body.dup.force_encoding("UTF-8") }, unique_by: :id)
    # A duplicate is queued too, since its first attempt may have ended before that.
    Delivery.where("inbox.id = ? and status = 'new'", id).pluck(:number).each { |number| FinishJob.perform_async(number) }
    head :no_content
  end

  private

  def signed?(body)
    key = Base64.urlsafe_decode64(ENV.fetch("SURSA_WEBHOOK_SECRET", "").delete_prefix("whsec_"))
    id, timestamp, signatures = %w[id timestamp signature].map { |name| request.headers["webhook-#{name}"].to_s.b }
    return false if key.empty? || !timestamp.match?(/\A\d+\z/) || (Time.now.to_i - timestamp.to_i).abs > 300

    right = "v1," + Base64.strict_encode64(OpenSSL::HMAC.digest("SHA256", key, "#{id}.#{timestamp}.".b + body.b))
    signatures.split.any? { |given| ActiveSupport::SecurityUtils.secure_compare(given, right) }
  end
end

class FinishJob
  include Sidekiq::Worker

  def perform(number)
    Delivery.transaction do
      waiting = Delivery.where(number: number, status: "new")
      event = waiting.lock.pick(:body)&.then { |body| JSON.parse(body) }
      if event && event["type"].start_with?("card.")
        save_card(event)
        announce(event)
      end
      waiting.update_all(status: "done")
    end
  end

  private

  def save_card(event)
    id = event["object"]["id"]
    fields = { created_at: Time.iso8601(event["created_at"]), sequence: event["sequence"], card: JSON.generate(event.dig("data", "card")) }
    Card.insert({ id: id, **fields })
    card = Card.lock(FLAW != "no-lock").find(id)
    card.update!(fields) if ([card.created_at, card.sequence] <=> fields.values_at(:created_at, :sequence)).negative?
  end

  def announce(event)
    headers = { "Content-Type" => "application/json", "Idempotency-Key" => event["id"] }
    Net::HTTP.post(URI(ENV["CHAT_URL"]), JSON.generate(text: "#{event["type"]} #{event["id"]}"), headers).value
  end
end

# Sidekiq loses the jobs in hand when it is killed. Only a sweep of the inbox makes up for that.
def keep_sweeping
  Thread.new do
    loop do
      sleep 3
      Rails.application.executor.wrap do
        Delivery.where(status: "new", due_at: ..10.minutes.ago).pluck(:number).each do |number|
          FinishJob.perform_async(number)
          Delivery.where(number: number).update_all(due_at: Time.now)
        end
      end
    rescue StandardError => e
      warn e.inspect
    end
  end
end
