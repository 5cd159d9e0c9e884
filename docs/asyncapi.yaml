asyncapi: 3.0.0
info:
  title: covertrace
  version: 0.1.0
  description: |
    Send a procedure code and a plan's id, and read the plan language that governs it, or an escalation.
    covertrace never decides a claim. events.md gives the framing and the limits, and intake.md the delivery guarantees.

    Operations are covertrace's own: it receives what you send. Channels with no operation are internal.
    A record's key is the fields in `x-key`, joined by slashes, in UTF-8.
defaultContentType: application/octet-stream

servers:
  local:
    host: 127.0.0.1:9092
    protocol: kafka
    description: The broker of infra/compose.yaml, or that of `covertrace up`, where a topic has 4 partitions and not 12.

operations:
  receiveRequest:
    action: receive
    channel: {$ref: "#/channels/requests"}
    description: A request may also be one JSON object with the same fields.
  receiveUrgentRequest:
    action: receive
    channel: {$ref: "#/channels/urgent-requests"}
  sendRationale:
    action: send
    channel: {$ref: "#/channels/rationales"}
  sendEscalation:
    action: send
    channel: {$ref: "#/channels/escalations"}
  sendDeadLetter:
    action: send
    channel: {$ref: "#/channels/dead-letters"}

channels:
  requests:
    address: covertrace.requests
    description: Service lines to be answered.
    messages: {Request: {$ref: "#/components/messages/Request"}}
    bindings: {kafka: {partitions: 12, topicConfiguration: {cleanup.policy: [delete]}}}
    x-key: [request_id]
  urgent-requests:
    address: covertrace.urgent-requests
    description: Service lines that pass all others.
    messages: {Request: {$ref: "#/components/messages/Request"}}
    bindings: {kafka: {partitions: 12, topicConfiguration: {cleanup.policy: [delete]}}}
    x-key: [request_id]
  rationales:
    address: covertrace.rationales
    description: Answers that indicate covered, excluded or conditional.
    messages: {Rationale: {$ref: "#/components/messages/Rationale"}}
    bindings: {kafka: {partitions: 12, topicConfiguration: {cleanup.policy: [delete]}}}
    x-key: [request.request_id]
  escalations:
    address: covertrace.escalations
    description: Answers that say why a person must look.
    messages: {Escalation: {$ref: "#/components/messages/Escalation"}}
    bindings: {kafka: {partitions: 12, topicConfiguration: {cleanup.policy: [delete]}}}
    x-key: [request.request_id]
  dead-letters:
    address: covertrace.dead-letters
    description: Records that could not be used.
    messages: {DeadLetter: {$ref: "#/components/messages/DeadLetter"}}
    bindings: {kafka: {partitions: 12, topicConfiguration: {cleanup.policy: [delete]}}}
    x-key: [topic, partition, offset]
  scorer-backlog:
    address: covertrace.scorer-backlog
    description: Requests that need the model.
    messages: {Request: {$ref: "#/components/messages/Request"}}
    bindings: {kafka: {partitions: 12, topicConfiguration: {cleanup.policy: [delete]}}}
    x-key: [request_id]
  passages:
    address: covertrace.passages
    description: Requests with their ranked provisions.
    messages: {Passages: {$ref: "#/components/messages/Passages"}}
    bindings: {kafka: {partitions: 12, topicConfiguration: {cleanup.policy: [delete]}}}
    x-key: [request.request_id]
  inference-backlog:
    address: covertrace.inference-backlog
    description: Passages whose rules must first be loaded.
    messages: {Passages: {$ref: "#/components/messages/Passages"}}
    bindings: {kafka: {partitions: 12, topicConfiguration: {cleanup.policy: [delete]}}}
    x-key: [request.request_id]
  urgent-passages:
    address: covertrace.urgent-passages
    description: The passages of urgent requests.
    messages: {Passages: {$ref: "#/components/messages/Passages"}}
    bindings: {kafka: {partitions: 12, topicConfiguration: {cleanup.policy: [delete]}}}
    x-key: [request.request_id]
  waiting:
    address: covertrace.waiting
    description: Requests whose plan or rules are missing.
    messages: {Waiting: {$ref: "#/components/messages/Waiting"}}
    bindings: {kafka: {partitions: 12, topicConfiguration: {cleanup.policy: [delete]}}}
    x-key: [passages.request.request_id]
  plans:
    address: covertrace.plans
    description: A manifest for each plan version.
    messages: {PlanVersion: {$ref: "#/components/messages/PlanVersion"}}
    bindings: {kafka: {partitions: 1, topicConfiguration: {cleanup.policy: [compact]}}}
    x-key: [plan_id, version]
  rulesets:
    address: covertrace.rulesets
    description: A manifest for each rule set.
    messages: {RuleSetVersion: {$ref: "#/components/messages/RuleSetVersion"}}
    bindings: {kafka: {partitions: 1, topicConfiguration: {cleanup.policy: [compact]}}}
    x-key: [plan_id, plan_version, version]
  activations:
    address: covertrace.activations
    description: Which rule set answers for each plan version.
    messages: {Activation: {$ref: "#/components/messages/Activation"}}
    bindings: {kafka: {partitions: 1, topicConfiguration: {cleanup.policy: [compact]}}}
    x-key: [plan_id, plan_version]
  builds:
    address: covertrace.builds
    description: Each plan version's latest build.
    messages: {Build: {$ref: "#/components/messages/Build"}}
    bindings: {kafka: {partitions: 1, topicConfiguration: {cleanup.policy: [compact]}}}
    x-key: [plan_id, plan_version]
  chunks:
    address: covertrace.chunks
    description: The pieces of plans, rule sets and plan files.
    messages: {Chunk: {$ref: "#/components/messages/Chunk"}}
    bindings: {kafka: {partitions: 1, topicConfiguration: {cleanup.policy: [compact]}}}
    x-key: [sha256, index]
  rankings:
    address: covertrace.rankings
    description: The ranking of each kind of service in each plan version.
    messages: {Ranked: {$ref: "#/components/messages/Ranked"}}
    bindings: {kafka: {partitions: 1, topicConfiguration: {cleanup.policy: [compact]}}}
    x-key: [plan_version, kind]
  gaps:
    address: covertrace.gaps
    description: Codes for which no rule fired.
    messages: {Gap: {$ref: "#/components/messages/Gap"}}
    bindings: {kafka: {partitions: 1, topicConfiguration: {cleanup.policy: [compact]}}}
    x-key: [plan_id, plan_version, code]
  corrections:
    address: covertrace.corrections
    description: Corrections that reviewers have accepted.
    messages: {Correction: {$ref: "#/components/messages/Correction"}}
    bindings: {kafka: {partitions: 1, topicConfiguration: {cleanup.policy: [compact]}}}
    x-key: [plan_id, plan_version, code]
  payer-documents:
    address: covertrace.payer-documents
    description: The versions of payers' lists and policies, and the plans that each serves.
    messages: {PayerVersion: {$ref: "#/components/messages/PayerVersion"}}
    bindings: {kafka: {partitions: 1, topicConfiguration: {cleanup.policy: [compact]}}}
    x-key: [document_id, version]
  sign-offs:
    address: covertrace.sign-offs
    description: Rows of a benefit grid that were confirmed or corrected.
    messages: {SignOff: {$ref: "#/components/messages/SignOff"}}
    bindings: {kafka: {partitions: 1, topicConfiguration: {cleanup.policy: [compact]}}}
    x-key: [review_id]
  reviews:
    address: covertrace.reviews
    description: What reviewers made of answers.
    messages: {Review: {$ref: "#/components/messages/Review"}}
    bindings: {kafka: {partitions: 1, topicConfiguration: {cleanup.policy: [compact]}}}
    x-key: [review_id]
  builder-table:
    address: covertrace.builder-table
    description: The builder's record of what it has built.
    messages: {RuleSetVersion: {$ref: "#/components/messages/RuleSetVersion"}}
    bindings: {kafka: {partitions: 1, topicConfiguration: {cleanup.policy: [compact]}}}
    x-key: [plan_id, plan_version, builder, vocabulary_version]

components:
  messages:
    Request:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/Request.avsc}
    Rationale:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/Rationale.avsc}
    Escalation:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/Escalation.avsc}
    DeadLetter:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/DeadLetter.avsc}
    Passages:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/Passages.avsc}
    Waiting:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/Waiting.avsc}
    PlanVersion:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/PlanVersion.avsc}
    RuleSetVersion:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/RuleSetVersion.avsc}
    Activation:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/Activation.avsc}
    Build:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/Build.avsc}
    Chunk:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/Chunk.avsc}
    Ranked:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/Ranked.avsc}
    Gap:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/Gap.avsc}
    Correction:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/Correction.avsc}
    PayerVersion:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/PayerVersion.avsc}
    SignOff:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/SignOff.avsc}
    Review:
      payload:
        schemaFormat: application/vnd.apache.avro+json;version=1.9.0
        schema: {$ref: ../schemas/avro/Review.avsc}
