AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: An agent with MemoryForge's failure memory. Run `make bundle` before you deploy it.

Parameters:
  DatabaseUrl:
    Type: String
    NoEcho: true
    Description: The URL of a CockroachDB or PostgreSQL database that the function can reach.
    AllowedPattern: ^(postgres|postgresql|cockroachdb)(\+\w+)?://.+
    ConstraintDescription: must be a postgresql:// or cockroachdb:// URL, since Lambda keeps no files
  AgentId:
    Type: String
    Default: deploy-agent
    Description: Whose memory to use when an event has no agent_id.
  EmbeddingModelId:
    Type: String
    Default: amazon.titan-embed-text-v2:0
    AllowedPattern: ^amazon\.titan-embed-text-v2[\w:]*$
  ChatModelId:
    Type: String
    Default: ""
    AllowedPattern: ^[\w.:-]*$
    Description: A Bedrock model or cross-region inference profile that plans. Empty means the stand-in model.
  Handler:
    Type: String
    Default: memoryforge_integrations.aws.lambda_handler.handler
    Description: The demo's handler, or your own from make_handler.
  ReservedConcurrency:
    Type: Number
    Default: 0
    MinValue: 0
    Description: >-
      How many instances may run at once, which bounds the database's connections. 0 reserves none and
      leaves the account's quota as the bound. A new account's quota is too low to reserve any.

Conditions:
  HasChatModel: !Not [!Equals [!Ref ChatModelId, ""]]
  ReservesConcurrency: !Not [!Equals [!Ref ReservedConcurrency, "0"]]

Resources:
  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 30

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: agent
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt Logs.Arn
              - Effect: Allow
                Action: [bedrock:InvokeModel]
                Resource: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/${EmbeddingModelId}
              - !If
                - HasChatModel
                - Effect: Allow
                  Action: [bedrock:InvokeModel]
                  Resource:
                    - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/${ChatModelId}
                    - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/${ChatModelId}
                - !Ref AWS::NoValue
              # A profile calls its model in other regions. The condition allows that through this profile only.
              - !If
                - HasChatModel
                - Effect: Allow
                  Action: [bedrock:InvokeModel]
                  Resource: !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/*
                  Condition:
                    ArnEquals:
                      bedrock:InferenceProfileArn: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/${ChatModelId}
                - !Ref AWS::NoValue
              # Bedrock subscribes the account to a third party's model at its first use, as the caller.
              - !If
                - HasChatModel
                - Effect: Allow
                  Action: [aws-marketplace:Subscribe, aws-marketplace:ViewSubscriptions]
                  Resource: "*"
                  Condition:
                    StringEquals:
                      aws:CalledViaLast: bedrock.amazonaws.com
                - !Ref AWS::NoValue

  Agent:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../build/lambda
      Handler: !Ref Handler
      Runtime: python3.12
      Architectures: [x86_64]
      MemorySize: 1024
      Timeout: 120
      ReservedConcurrentExecutions: !If [ReservesConcurrency, !Ref ReservedConcurrency, !Ref AWS::NoValue]
      Role: !GetAtt Role.Arn
      LoggingConfig:
        LogGroup: !Ref Logs
      Environment:
        Variables:
          DATABASE_URL: !Ref DatabaseUrl
          EMBEDDING_MODEL_ID: !Ref EmbeddingModelId
          CHAT_MODEL_ID: !Ref ChatModelId
          MEMORYFORGE_AGENT_ID: !Ref AgentId

Outputs:
  FunctionName:
    Value: !Ref Agent
