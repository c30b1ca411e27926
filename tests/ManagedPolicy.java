import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses topic settings as managed brokers do. The start of a topic's name says which broker to be. */
public class ManagedPolicy implements CreateTopicPolicy {
    private static final Set<String> SERVERLESS = Set.of("cleanup.policy", "retention.ms", "retention.bytes");
    private static final Map<String, Long> CLOUD_MINIMUM =
        Map.of("segment.ms", 14_400_000L, "max.compaction.lag.ms", 21_600_000L);
    private static final Map<String, Long> CLOUD_MAXIMUM = Map.of("delete.retention.ms", 60_566_400_000L);

    public void validate(RequestMetadata request) {
        request.configs().forEach((key, value) -> {
            if (refuses(request.topic(), key, value)) throw new PolicyViolationException(key + " is not allowed");
        });
    }

    private static boolean refuses(String topic, String key, String value) {
        if (topic.startsWith("serverless")) return !SERVERLESS.contains(key);
        if (!topic.startsWith("cloud")) return topic.startsWith("uncompacted") && key.equals("cleanup.policy");
        return CLOUD_MINIMUM.containsKey(key) && Long.parseLong(value) < CLOUD_MINIMUM.get(key)
            || CLOUD_MAXIMUM.containsKey(key) && Long.parseLong(value) > CLOUD_MAXIMUM.get(key);
    }

    public void configure(Map<String, ?> settings) {}

    public void close() {}
}
