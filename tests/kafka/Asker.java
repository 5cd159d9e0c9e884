import java.io.File;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.message.BinaryMessageDecoder;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.*;

/** Sends one request and prints its answer. Its arguments: the brokers, the topic prefix and the schemas' folder. */
public class Asker {
    public static void main(String[] arguments) throws Exception {
        String prefix = arguments[1];
        Schema request = new Schema.Parser().parse(new File(arguments[2], "Request.avsc"));
        Schema rationale = new Schema.Parser().parse(new File(arguments[2], "Rationale.avsc"));

        GenericRecord line = new GenericRecordBuilder(request)
            .set("request_id", "from-java").set("plan_id", "gold").set("code", "V5261")
            .set("description", "Hearing aid, naïve user").set("diagnoses", List.of("H90.3")).set("age", 70L)
            .set("submitted_at", System.currentTimeMillis() * 1000)
            .build();
        var encoded = new BinaryMessageEncoder<GenericRecord>(GenericData.get(), request).encode(line);
        Map<String, Object> brokers = Map.of("bootstrap.servers", arguments[0]);
        try (var producer = new KafkaProducer<>(brokers, new StringSerializer(), new ByteBufferSerializer())) {
            int partition = producer.send(new ProducerRecord<>(prefix + "requests", "from-java", encoded)).get().partition();
            System.out.println(partition);
        }

        Map<String, Object> group = Map.of("bootstrap.servers", arguments[0], "group.id", prefix, "auto.offset.reset", "earliest");
        try (var consumer = new KafkaConsumer<>(group, new StringDeserializer(), new ByteArrayDeserializer())) {
            consumer.subscribe(List.of(prefix + "rationales"));
            var answer = consumer.poll(Duration.ofSeconds(90)).iterator().next();
            System.out.println(answer.partition());
            System.out.println(new BinaryMessageDecoder<GenericRecord>(GenericData.get(), rationale).decode(answer.value()));
        }
    }
}
