-- Whether an agent is offered SQL depends on the datasets in reach, and plans are kept by stamp.
CREATE OR REPLACE TRIGGER dataset_added AFTER INSERT ON knowledge_item FOR EACH ROW
WHEN (NEW.kind = 'dataset' AND NEW.collection_id IS NOT NULL)
EXECUTE FUNCTION koinon_restamp('SELECT $1.tenant_id');

CREATE OR REPLACE TRIGGER dataset_changed AFTER UPDATE ON knowledge_item FOR EACH ROW
WHEN ('dataset' IN (OLD.kind, NEW.kind) AND NEW.collection_id IS NOT NULL
    AND (OLD.kind, OLD.draft, OLD.collection_id) <> (NEW.kind, NEW.draft, NEW.collection_id))
EXECUTE FUNCTION koinon_restamp('SELECT $1.tenant_id');

CREATE OR REPLACE TRIGGER dataset_deleted AFTER DELETE ON knowledge_item FOR EACH ROW
WHEN (OLD.kind = 'dataset' AND OLD.collection_id IS NOT NULL)
EXECUTE FUNCTION koinon_restamp('SELECT $1.tenant_id');
