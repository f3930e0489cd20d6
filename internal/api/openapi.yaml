openapi: 3.1.0
info:
  title: Sursa's webhook API, as sursa-sim serves it
  version: "1"
  description: |
    Every operation says where it comes from, in `x-source`:

    - `guide`: Sursa's guide names it.
    - `assumed`: the guide is silent. Check Sursa's API reference before you rely on it.
    - `simulator`: it exists only in sursa-sim.

    Within an operation from the guide, a parameter or a member marked `x-source: guide`
    is Sursa's. All the rest is assumed: status codes, the shape of lists and errors,
    and the limits. An unknown member of a body, or an unknown query parameter, is refused.
servers:
  - url: http://127.0.0.1:8787
security:
  - adminKey: []
paths:
  /v1/webhooks:
    post:
      operationId: createWebhook
      summary: Register a webhook
      x-source: guide
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Settings"
                - { type: object, required: [url], properties: { url: { type: string } } }
      responses:
        "201": { $ref: "#/components/responses/WebhookWithSecret" }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listWebhooks
      summary: List the webhooks, oldest first
      x-source: assumed
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of webhooks.
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                additionalProperties: false
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Webhook" } }
                  next_cursor: { $ref: "#/components/schemas/NextCursor" }
        default: { $ref: "#/components/responses/Error" }
  /v1/webhooks/{webhook_id}:
    parameters:
      - $ref: "#/components/parameters/WebhookID"
    get:
      operationId: getWebhook
      summary: Read a webhook
      x-source: assumed
      responses:
        "200": { $ref: "#/components/responses/Webhook" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: changeWebhook
      summary: Change the settings that are given
      x-source: assumed
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Settings" }
      responses:
        "200": { $ref: "#/components/responses/Webhook" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteWebhook
      summary: Delete a webhook with its deliveries
      x-source: assumed
      responses:
        "204": { description: It is deleted. }
        default: { $ref: "#/components/responses/Error" }
  /v1/webhooks/{webhook_id}/test:
    parameters:
      - $ref: "#/components/parameters/WebhookID"
    post:
      operationId: testWebhook
      summary: Send a test event, and show what the receiver answered
      description: The event goes at once, and is not retried, counted or put in the feed.
      x-source: guide
      responses:
        "200":
          description: The receiver's answer, good or bad.
          content:
            application/json:
              schema:
                unevaluatedProperties: false
                allOf:
                  - $ref: "#/components/schemas/Answer"
                  - type: object
                    required: [event_id, succeeded]
                    properties:
                      event_id: { type: string }
                      succeeded: { type: boolean }
        default: { $ref: "#/components/responses/Error" }
  /v1/webhooks/{webhook_id}/resume:
    parameters:
      - $ref: "#/components/parameters/WebhookID"
    post:
      operationId: resumeWebhook
      summary: Make a webhook active, and send the head of its queue at once
      x-source: guide
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": { $ref: "#/components/responses/Webhook" }
        default: { $ref: "#/components/responses/Error" }
  /v1/webhooks/{webhook_id}/rotate-secret:
    parameters:
      - $ref: "#/components/parameters/WebhookID"
    post:
      operationId: rotateSecret
      summary: Issue a new secret; the present one also signs during the overlap
      x-source: guide
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                overlap_hours: { type: number, minimum: 0, maximum: 168, description: It is 24 if left out., x-source: guide }
      responses:
        "200": { $ref: "#/components/responses/WebhookWithSecret" }
        default: { $ref: "#/components/responses/Error" }
  /v1/webhooks/{webhook_id}/revoke-previous-secret:
    parameters:
      - $ref: "#/components/parameters/WebhookID"
    post:
      operationId: revokePreviousSecret
      summary: End the overlap now
      x-source: guide
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": { $ref: "#/components/responses/Webhook" }
        default: { $ref: "#/components/responses/Error" }
  /v1/webhooks/{webhook_id}/deliveries:
    parameters:
      - $ref: "#/components/parameters/WebhookID"
    get:
      operationId: listDeliveries
      summary: List a webhook's deliveries with every attempt, oldest first
      x-source: guide
      parameters:
        - { name: state, in: query, schema: { $ref: "#/components/schemas/DeliveryState" } }
        - { name: event_id, in: query, schema: { type: string } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of deliveries.
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                additionalProperties: false
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Delivery" } }
                  next_cursor: { $ref: "#/components/schemas/NextCursor" }
        default: { $ref: "#/components/responses/Error" }
  /v1/webhooks/{webhook_id}/deliveries/{delivery_id}:
    parameters:
      - $ref: "#/components/parameters/WebhookID"
      - $ref: "#/components/parameters/DeliveryID"
    get:
      operationId: getDelivery
      summary: Read a delivery
      x-source: assumed
      responses:
        "200": { $ref: "#/components/responses/Delivery" }
        default: { $ref: "#/components/responses/Error" }
  /v1/webhooks/{webhook_id}/deliveries/{delivery_id}/redeliver:
    parameters:
      - $ref: "#/components/parameters/WebhookID"
      - $ref: "#/components/parameters/DeliveryID"
    post:
      operationId: redeliver
      summary: Send the same body again, as a new delivery at the end of the queue
      x-source: guide
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "202": { $ref: "#/components/responses/Delivery" }
        default: { $ref: "#/components/responses/Error" }
  /v1/webhook-events:
    get:
      operationId: listEvents
      summary: Read the feed of the last 30 days, in the order of arrival
      x-source: guide
      parameters:
        - name: type
          in: query
          x-source: guide
          description: A type, in which * stands for any text. Several, repeated or joined by commas, are assumed.
          schema: { type: string }
        - name: created_since
          in: query
          x-source: guide
          description: The earliest created_at, which is included.
          schema: { type: string, format: date-time }
        - name: limit
          in: query
          x-source: guide
          schema: { type: integer, minimum: 1, maximum: 1000, default: 100 }
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of events.
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                additionalProperties: false
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Event" } }
                  next_cursor: { $ref: "#/components/schemas/NextCursor" }
        default: { $ref: "#/components/responses/Error" }
  /v1/webhook-events/{event_id}:
    get:
      operationId: getEvent
      summary: Read one event of the feed
      x-source: guide
      parameters:
        - { name: event_id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: The event.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Event" }
        default: { $ref: "#/components/responses/Error" }
  /v1/cards/{id}:
    get:
      operationId: getCard
      summary: Read a card's latest state
      x-source: assumed
      security: [{ adminKey: [] }, { readKey: [] }]
      parameters:
        - $ref: "#/components/parameters/ObjectID"
      responses:
        "200": { $ref: "#/components/responses/Object" }
        default: { $ref: "#/components/responses/Error" }
  /v1/questions/{id}:
    get:
      operationId: getQuestion
      summary: Read a question's latest state
      x-source: assumed
      security: [{ adminKey: [] }, { readKey: [] }]
      parameters:
        - $ref: "#/components/parameters/ObjectID"
      responses:
        "200": { $ref: "#/components/responses/Object" }
        default: { $ref: "#/components/responses/Error" }
  /sim/events:
    post:
      operationId: triggerEvents
      summary: Make events happen
      description: The body is one event, whole or in part, or has a list of them under `events`. All are accepted, or none.
      x-source: simulator
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                events:
                  description: Fixture names and events, which concern one card.
                  type: array
                  items: { oneOf: [{ type: string }, { type: object, additionalProperties: true }] }
                count: { type: integer, minimum: 1, maximum: 100000, description: "Repeat the events for this many cards, and not for one." }
                set: { type: object, additionalProperties: true, maxProperties: 100, description: "Values by path, such as data.card.title." }
                inject: { type: array, items: { type: string }, description: "Injections, each NAME or NAME=SHARE." }
                feed_only: { type: boolean, description: Deliver nothing. }
                type: { type: string }
                id: { type: string }
                created_at: { type: string, format: date-time }
                org_id: {}
                api_version: {}
                sequence: { type: integer, description: "Not used: each webhook numbers its own deliveries." }
                object: { type: object, additionalProperties: true }
                payload: { enum: [full, thin] }
                data: {}
                test: { type: boolean }
      responses:
        "200":
          description: The events, and how many deliveries they made.
          content:
            application/json:
              schema:
                type: object
                required: [data, deliveries]
                additionalProperties: false
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Event" } }
                  deliveries: { type: integer }
        default: { $ref: "#/components/responses/Error" }
  /sim/clock:
    get:
      operationId: getClock
      summary: Read the simulated clock
      x-source: simulator
      responses:
        "200": { $ref: "#/components/responses/Clock" }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: advanceClock
      summary: Move the clock, and wait until all that fell due has settled
      x-source: simulator
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [advance]
              additionalProperties: false
              properties:
                advance: { type: string, examples: [25h, 31d, "0"] }
      responses:
        "200": { $ref: "#/components/responses/Clock" }
        default: { $ref: "#/components/responses/Error" }
  /sim/api:
    get:
      operationId: getScript
      summary: Read the answers that calls under /v1 are still to get
      x-source: simulator
      responses:
        "200": { $ref: "#/components/responses/Script" }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: setScript
      summary: Make the next calls under /v1 fail, or be slow
      description: It replaces what is left of the earlier answers, so an empty list ends them.
      x-source: simulator
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [answers]
              additionalProperties: false
              properties:
                answers:
                  description: One for each call. A 2xx lets its call through, and so does slow after that much real time.
                  type: array
                  maxItems: 100
                  items: { type: [integer, string], examples: [500, "429:2s", "slow:5s"] }
                count: { type: integer, minimum: 1, maximum: 1000000, description: "Go through the answers this many times, and not once." }
      responses:
        "200": { $ref: "#/components/responses/Script" }
        default: { $ref: "#/components/responses/Error" }
  /sim/cards/{id}:
    delete:
      operationId: deleteCard
      summary: Make a card give 404 until a newer event about it
      x-source: simulator
      parameters:
        - $ref: "#/components/parameters/ObjectID"
      responses:
        "204": { description: It is deleted. }
        default: { $ref: "#/components/responses/Error" }
  /sim/questions/{id}:
    delete:
      operationId: deleteQuestion
      summary: Make a question give 404 until a newer event about it
      x-source: simulator
      parameters:
        - $ref: "#/components/parameters/ObjectID"
      responses:
        "204": { description: It is deleted. }
        default: { $ref: "#/components/responses/Error" }
  /sim/pause:
    post:
      operationId: pauseWebhooks
      summary: Pause the active webhooks, and keep their deliveries
      x-source: simulator
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ChosenWebhook" }
      responses:
        "200": { $ref: "#/components/responses/Switched" }
        default: { $ref: "#/components/responses/Error" }
  /sim/resume:
    post:
      operationId: resumeWebhooks
      summary: Resume the paused webhooks
      x-source: simulator
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ChosenWebhook" }
      responses:
        "200": { $ref: "#/components/responses/Switched" }
        default: { $ref: "#/components/responses/Error" }
  /sim/reset:
    post:
      operationId: reset
      summary: Forget every webhook, event, idempotency key and scripted answer
      description: The webhook of --to is registered again. The clock stays where it is.
      x-source: simulator
      responses:
        "204": { description: All is forgotten. }
        default: { $ref: "#/components/responses/Error" }
  /sim/stream:
    get:
      operationId: stream
      summary: A websocket of records, a snapshot and then live ones
      x-source: simulator
      responses:
        "101": { description: Each text message is one record. }
        default: { $ref: "#/components/responses/Error" }
  /openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: This file
      x-source: simulator
      security: [{ adminKey: [] }, { readKey: [] }]
      responses:
        "200":
          description: This file.
          content:
            application/yaml: {}
        default: { $ref: "#/components/responses/Error" }
  /healthz:
    get:
      operationId: getHealth
      summary: Is the server answering?
      x-source: simulator
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema:
                type: object
                required: [status]
                properties:
                  status: { const: ok }
components:
  securitySchemes:
    adminKey: { type: http, scheme: bearer, description: "Stands for a key with the role admin and the scope webhooks:manage." }
    readKey: { type: http, scheme: bearer, description: The key of --read-key. }
  parameters:
    WebhookID: { name: webhook_id, in: path, required: true, schema: { type: string } }
    DeliveryID: { name: delivery_id, in: path, required: true, schema: { type: integer, format: int64 } }
    ObjectID: { name: id, in: path, required: true, schema: { type: string } }
    Limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
    Cursor: { name: cursor, in: query, description: The next_cursor of the page before., schema: { type: string } }
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: |
        The guide shows it on registration only. For 30 days the same request with this key
        gets the first answer, and a different one gets 409.
      schema: { type: string, maxLength: 255 }
  responses:
    Webhook:
      description: The webhook.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Webhook" }
    WebhookWithSecret:
      description: The webhook with its new secret, which is shown only here.
      content:
        application/json:
          schema:
            unevaluatedProperties: false
            allOf:
              - $ref: "#/components/schemas/WebhookState"
              - type: object
                required: [secret]
                properties:
                  secret: { type: string, pattern: "^whsec_", x-source: guide }
    Delivery:
      description: The delivery.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Delivery" }
    Object:
      description: The object as its latest event holds it, by created_at and then by arrival.
      content:
        application/json:
          schema: {}
    Clock:
      description: The clock.
      content:
        application/json:
          schema:
            type: object
            required: [elapsed_s, pace, pending, waiting]
            additionalProperties: false
            properties:
              elapsed_s: { type: number, description: Simulated seconds since the first start. }
              pace: { type: string }
              pending: { type: integer, description: The deliveries that still wait. }
              waiting: { type: array, items: { $ref: "#/components/schemas/Waiting" } }
    Script:
      description: What is left of the answers.
      content:
        application/json:
          schema:
            type: object
            required: [answers, left]
            additionalProperties: false
            properties:
              answers: { type: array, items: { type: string }, description: "Up to one round of them, starting with the next." }
              left: { type: integer, description: The calls that are still to get one. }
    Switched:
      description: The webhooks whose state has changed.
      content:
        application/json:
          schema:
            type: object
            required: [webhook_ids]
            additionalProperties: false
            properties:
              webhook_ids: { type: array, items: { type: string } }
    Error:
      description: A refusal, which has changed nothing.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            additionalProperties: false
            properties:
              error:
                type: object
                required: [code, message]
                additionalProperties: false
                properties:
                  code:
                    enum: [invalid_json, invalid_request, unauthorized, forbidden, not_found, method_not_allowed, conflict,
                      idempotency_conflict, too_large, invalid_value, limit_exceeded, rate_limited, server_error, unavailable, not_stored]
                  message: { type: string }
  schemas:
    NextCursor: { type: [string, "null"], description: Null on the last page. }
    ChosenWebhook:
      type: object
      additionalProperties: false
      properties:
        webhook_id: { type: string, description: "Only this webhook, and not all." }
    Waiting:
      description: What the pending deliveries of one webhook wait for. The attempts are those of the first, which holds up the rest.
      type: object
      required: [webhook_id, pending, for, failures, next_attempt]
      additionalProperties: false
      properties:
        webhook_id: { type: string }
        pending: { type: integer }
        for: { enum: [retry, resume, receiver] }
        failures: { type: integer, description: Failed attempts in a row. }
        next_attempt: { type: integer }
        next_attempt_in_s: { type: number, description: Simulated seconds until the retry. }
        last_status: { type: integer }
        last_error: { type: string, description: Why the last attempt got no answer. }
    Settings:
      type: object
      additionalProperties: false
      properties:
        url: { type: string, maxLength: 2048, x-source: guide }
        description: { type: string, maxLength: 1000, x-source: guide }
        events:
          description: Event types. That * stands for any text, and that no list means every type, is assumed.
          type: array
          minItems: 1
          maxItems: 100
          items: { type: string, maxLength: 100 }
          x-source: guide
        payload: { enum: [full, thin], description: A new webhook has full if it is left out. }
    Webhook:
      unevaluatedProperties: false
      allOf:
        - $ref: "#/components/schemas/WebhookState"
    WebhookState:
      type: object
      required: [id, url, description, events, payload, state, failures, pending, created_at]
      properties:
        id: { type: string }
        url: { type: string }
        description: { type: string }
        events: { type: array, items: { type: string } }
        payload: { enum: [full, thin] }
        state: { enum: [active, paused, disabled] }
        failures: { type: integer, description: Failed attempts in a row. }
        pending: { type: integer, description: The deliveries that wait. }
        notice: { type: string, description: What the administrators are told of a pause. }
        overlap_remaining_s: { type: number, description: How long the previous secret still signs. }
        created_at: { type: string, format: date-time }
    DeliveryState: { enum: [pending, succeeded, exhausted, cancelled] }
    Delivery:
      type: object
      required: [id, webhook_id, event_id, event_type, sequence, state, attempts]
      additionalProperties: false
      properties:
        id: { type: integer, format: int64, description: The X-KB-Delivery of its requests. }
        webhook_id: { type: string }
        event_id: { type: string }
        event_type: { type: string }
        sequence: { type: integer, format: int64 }
        state: { $ref: "#/components/schemas/DeliveryState" }
        redelivery_of: { type: integer, format: int64 }
        next_attempt_in_s: { type: number, description: Simulated seconds until its retry. }
        attempts: { type: array, items: { $ref: "#/components/schemas/Attempt" } }
    Answer:
      type: object
      required: [status, duration_ms]
      properties:
        status: { type: [integer, "null"], description: Null if there was no answer. }
        error: { enum: [timeout, refused, closed, tls, dns, protocol] }
        detail: { type: string, description: What explains the error. }
        duration_ms: { type: number }
        response_body: { type: string, description: The first 500 characters. }
    Attempt:
      unevaluatedProperties: false
      allOf:
        - $ref: "#/components/schemas/Answer"
        - type: object
          required: [attempt, outcome, ended_at, elapsed_s]
          properties:
            attempt: { type: integer, minimum: 1, maximum: 9 }
            outcome: { enum: [succeeded, retry, exhausted, disabled] }
            wait_s: { type: number, description: The wait before the next attempt. }
            injected: { type: string, description: The injection that acted on it. }
            ended_at: { type: string, format: date-time, description: Wall time. }
            elapsed_s: { type: number, description: Simulated time. }
    Event:
      type: object
      x-source: guide
      required: [id, type, created_at, org_id, api_version, object, data]
      properties:
        id: { type: string }
        type: { type: string }
        created_at: { type: string, format: date-time }
        org_id: { examples: [1] }
        api_version: { examples: [1.60.0] }
        object:
          type: object
          required: [type, id]
          properties:
            type: { type: string }
            id: { type: string }
        data: { description: Its members beyond card.id are assumed., x-source: assumed }
